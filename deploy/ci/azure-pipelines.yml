# Make a pipeline of this file, and add it to the target branch's policy as a required build validation.
# Set the pipeline variable LAKEGATE_SOURCE to a git URL (git+https://...@<tag>) or to the path of a wheel.
# The live checks run once serviceConnection names a connection with workload identity federation,
# and the data diff once the pipeline variable LAKEGATE_BASE_ENV is set too.
parameters:
  - name: serviceConnection
    type: string
    default: none

trigger: none

pool:
  vmImage: ubuntu-latest

steps:
  - checkout: self
    fetchDepth: 0 # the gate compares with the merge base

  - task: UsePythonVersion@0
    inputs:
      versionSpec: "3.13"

  # Git asks for the token if it needs one, so the token is in no URL and no log.
  - bash: |
      export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=credential.helper
      export GIT_CONFIG_VALUE_0='!f() { echo username=x-access-token; echo "password=$LAKEGATE_SOURCE_TOKEN"; }; f'
      python -m pip install "${LAKEGATE_SOURCE:?Set it to a git URL or to the path of a wheel}"
    displayName: Install Lakegate
    env:
      LAKEGATE_SOURCE_TOKEN: $(LAKEGATE_SOURCE_TOKEN) # a secret variable, only for a private repository

  - bash: lakegate gate --save "$AGENT_TEMPDIRECTORY/lakegate"
    displayName: Gate
    env:
      SYSTEM_ACCESSTOKEN: $(System.AccessToken) # to read the description

  - ${{ if ne(parameters.serviceConnection, 'none') }}:
      # A job may ask for a connection's token only if one of its tasks names the connection.
      - task: AzureCLI@3
        displayName: Find the identity
        continueOnError: true
        inputs:
          azureSubscription: ${{ parameters.serviceConnection }}
          allowNoSubscriptions: true # the identity needs a role in Fabric, and none in Azure
          scriptType: bash
          scriptLocation: inlineScript
          inlineScript: |
            echo "##vso[task.setvariable variable=AZURE_CLIENT_ID]$AZURESUBSCRIPTION_CLIENT_ID"
            echo "##vso[task.setvariable variable=AZURE_TENANT_ID]$AZURESUBSCRIPTION_TENANT_ID"
            echo "##vso[task.setvariable variable=AZURE_SERVICE_CONNECTION_ID]$AZURESUBSCRIPTION_SERVICE_CONNECTION_ID"

      # Unlike the task above, this one signals its script when it is cancelled. With exec that is Lakegate, which
      # cancels its Spark jobs. A failure here is shown as a warning, and does not block.
      - bash: |
          reports="$AGENT_TEMPDIRECTORY/lakegate"
          exec lakegate check --fabric --from-gate "$reports/gate.json" --mode hard --timeout 2400 --format markdown > "$reports/live.md"
        displayName: Live checks
        continueOnError: true
        timeoutInMinutes: 45
        env:
          SYSTEM_ACCESSTOKEN: $(System.AccessToken)

      - bash: |
          reports="$AGENT_TEMPDIRECTORY/lakegate"
          [ -s "$reports/live.md" ] || echo "The live checks gave no verdict. The log says why." > "$reports/live.md"
          echo "##vso[task.uploadsummary]$reports/live.md"
        displayName: Report the live checks

      - bash: |
          reports="$AGENT_TEMPDIRECTORY/lakegate"
          exec lakegate diff --fabric --from-gate "$reports/gate.json" --base-env "$LAKEGATE_BASE_ENV" --mode hard --timeout 1800 --format markdown > "$reports/diff.md"
        displayName: Data diff
        condition: and(succeeded(), ne(variables['LAKEGATE_BASE_ENV'], ''))
        continueOnError: true
        timeoutInMinutes: 35
        env:
          SYSTEM_ACCESSTOKEN: $(System.AccessToken)

      - bash: |
          reports="$AGENT_TEMPDIRECTORY/lakegate"
          [ -s "$reports/diff.md" ] || echo "The data diff gave no verdict. The log says why." > "$reports/diff.md"
          echo "##vso[task.uploadsummary]$reports/diff.md"
        displayName: Report the data diff
        condition: and(succeeded(), ne(variables['LAKEGATE_BASE_ENV'], ''))

  - bash: lakegate gate comment "$AGENT_TEMPDIRECTORY/lakegate/gate.md" "$AGENT_TEMPDIRECTORY/lakegate/diff.md" "$AGENT_TEMPDIRECTORY/lakegate/live.md"
    displayName: Comment
    condition: and(succeededOrFailed(), eq(variables['Build.Reason'], 'PullRequest'))
    continueOnError: true
    env:
      SYSTEM_ACCESSTOKEN: $(System.AccessToken)
