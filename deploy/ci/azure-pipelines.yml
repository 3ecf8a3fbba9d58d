# Make a pipeline of this file, and add it to the target branch's policy as a required build validation.
# Set the pipeline variable LAKEGATE_SOURCE to a git URL (git+https://...@<tag>) or to the path of a wheel.
# The live checks run once serviceConnection names a connection with workload identity federation.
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

  - bash: python -m pip install "${LAKEGATE_SOURCE:?Set it to a git URL or to the path of a wheel}"
    displayName: Install Lakegate

  - bash: lakegate gate --save "$AGENT_TEMPDIRECTORY/lakegate"
    displayName: Gate
    env:
      SYSTEM_ACCESSTOKEN: $(System.AccessToken) # to read the description

  - ${{ if ne(parameters.serviceConnection, 'none') }}:
      # A job may ask for a connection's token only if one of its tasks names the connection.
      - task: AzureCLI@2
        displayName: Live checks
        continueOnError: true
        timeoutInMinutes: 45
        env:
          SYSTEM_ACCESSTOKEN: $(System.AccessToken)
        inputs:
          azureSubscription: ${{ parameters.serviceConnection }}
          scriptType: bash
          scriptLocation: inlineScript
          # In hard mode a failed check exits non-zero, and this script turns that into a warning.
          inlineScript: |
            export AZURE_CLIENT_ID="$AZURESUBSCRIPTION_CLIENT_ID" AZURE_TENANT_ID="$AZURESUBSCRIPTION_TENANT_ID"
            export AZURE_SERVICE_CONNECTION_ID="$AZURESUBSCRIPTION_SERVICE_CONNECTION_ID"
            reports="$AGENT_TEMPDIRECTORY/lakegate"
            lakegate check --fabric --from-gate "$reports/gate.json" --mode hard --format markdown > "$reports/live.md" ||
              echo "##vso[task.logissue type=warning]The live checks failed or gave no verdict. They do not block."
            [ -s "$reports/live.md" ] || echo "The live checks gave no verdict. The log says why." > "$reports/live.md"
            echo "##vso[task.uploadsummary]$reports/live.md"

  - bash: lakegate gate comment "$AGENT_TEMPDIRECTORY/lakegate/gate.md" "$AGENT_TEMPDIRECTORY/lakegate/live.md"
    displayName: Comment
    condition: and(succeededOrFailed(), eq(variables['Build.Reason'], 'PullRequest'))
    continueOnError: true
    env:
      SYSTEM_ACCESSTOKEN: $(System.AccessToken)
