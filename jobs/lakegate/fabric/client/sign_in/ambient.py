"""Tokens of an identity that is signed in already: the Azure CLI's, or a Fabric notebook's own."""

import json
import os
import shutil
import subprocess
import time

from lakegate.fabric.client.errors import SignInFailed
from lakegate.fabric.client.tokens import FABRIC, STORAGE, Token

_UNKNOWN_LIFETIME_SECONDS = 300
"""Both sources renew a token that has less than this left."""


def azure_cli(resource: str) -> Token:
    if (az := shutil.which("az")) is None:
        raise SignInFailed(
            "There is no way to sign in. Install the Azure CLI and run `az login`, or set AZURE_TENANT_ID, "
            "AZURE_CLIENT_ID and AZURE_CLIENT_SECRET, or choose another way with --sign-in."
        )
    command = [az, "account", "get-access-token", "--resource", resource, "--output", "json"]
    if tenant := os.environ.get("AZURE_TENANT_ID"):
        command += ["--tenant", tenant]
    try:
        output = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True).stdout
        answer = json.loads(output)
        lifetime = float(answer["expires_on"]) - time.time() if "expires_on" in answer else _UNKNOWN_LIFETIME_SECONDS
        return Token(answer["accessToken"], lifetime)
    except (subprocess.SubprocessError, KeyError, TypeError, ValueError):
        raise SignInFailed("The Azure CLI gave no token. Run `az login`, or choose a way with --sign-in.") from None


def fabric_notebook(resource: str) -> Token:
    try:
        import notebookutils

        token = notebookutils.credentials.getToken({FABRIC: "pbi", STORAGE: "storage"}[resource])
    except Exception as error:  # Fabric documents no error type for it.
        raise SignInFailed(f"notebookutils gave this job no token ({type(error).__name__}).") from None
    return Token(token, _UNKNOWN_LIFETIME_SECONDS)
