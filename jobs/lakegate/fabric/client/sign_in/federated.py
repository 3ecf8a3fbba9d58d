"""Workload identity federation: the CI system issues a short-lived OIDC token, so no secret is stored."""

from functools import partial

import requests

from lakegate.fabric.client.errors import SignInFailed
from lakegate.fabric.client.hosts import secure_url
from lakegate.fabric.client.http import TIMEOUT_SECONDS, retrying_session
from lakegate.fabric.client.sign_in.entra import required, service_principal
from lakegate.fabric.client.tokens import Credential


def github_actions() -> Credential:
    query = {"audience": "api://AzureADTokenExchange"}
    return _federated_credential(
        "GET", "ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", query, "value"
    )


def azure_devops() -> Credential:
    query = {"api-version": "7.1", "serviceConnectionId": required("AZURE_SERVICE_CONNECTION_ID")}
    return _federated_credential("POST", "SYSTEM_OIDCREQUESTURI", "SYSTEM_ACCESSTOKEN", query, "oidcToken")


def _federated_credential(
    method: str, url_variable: str, token_variable: str, query: dict[str, str], field: str
) -> Credential:
    url = secure_url(required(url_variable), url_variable)
    headers = {"Authorization": f"Bearer {required(token_variable)}", "Content-Type": "application/json"}
    ask = partial(retrying_session().request, method, url, params=query, headers=headers, timeout=TIMEOUT_SECONDS)

    def assertion() -> str:
        try:
            response = ask(allow_redirects=False)
        except requests.RequestException as error:
            raise SignInFailed(f"{url_variable} did not answer ({type(error).__name__}).") from None
        try:
            return str(response.json()[field])
        except (KeyError, TypeError, ValueError):
            message = f"{url_variable} answered {response.status_code} with no identity token. Check {token_variable}."
            raise SignInFailed(message) from None

    return service_principal({"client_assertion": assertion})
