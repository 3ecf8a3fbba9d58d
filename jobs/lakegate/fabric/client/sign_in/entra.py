"""Tokens from Microsoft Entra ID, through MSAL."""

import os
from collections.abc import Callable
from functools import cache, partial
from json import JSONDecodeError
from pathlib import Path
from typing import Any

import msal
import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from lakegate.fabric.client.errors import SignInFailed
from lakegate.fabric.client.hosts import authority_url
from lakegate.fabric.client.http import TIMEOUT_SECONDS, retrying_session
from lakegate.fabric.client.tokens import Credential, Token

IDENTITY_TIMEOUT_SECONDS = 10
"""For each try. The service is on the same machine, and outside Azure nothing answers at its address."""


def required(variable: str) -> str:
    if not (value := os.environ.get(variable, "").strip()):
        raise SignInFailed(f"This way of signing in needs the variable {variable}, which is not set.")
    return value


def client_secret() -> Credential:
    return service_principal(required("AZURE_CLIENT_SECRET"))


def certificate() -> Credential:
    """From a PEM file that holds the key and the certificate, or from a PKCS #12 file."""
    path = Path(required("AZURE_CLIENT_CERTIFICATE_PATH"))
    password = os.environ.get("AZURE_CLIENT_CERTIFICATE_PASSWORD", "").encode() or None
    try:
        key, public = _key_and_certificate(path.read_bytes(), password)
    except (OSError, TypeError, ValueError):
        raise SignInFailed(
            "AZURE_CLIENT_CERTIFICATE_PATH must name a PEM or PKCS #12 file that holds a private key and its "
            "certificate. If the key has a password, put that in AZURE_CLIENT_CERTIFICATE_PASSWORD."
        ) from None
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return service_principal({"private_key": pem.decode(), "thumbprint": public.fingerprint(hashes.SHA1()).hex()})


def service_principal(proof: str | dict[str, Any], tenant: str | None = None, client: str | None = None) -> Credential:
    settings = _application(tenant or required("AZURE_TENANT_ID"), client)

    def acquire(resource: str) -> Any:
        # A new application each time has an empty cache, and so cannot hand back a token that was just refused.
        application = msal.ConfidentialClientApplication(client_credential=proof, **settings)
        return application.acquire_token_for_client([f"{resource}/.default"])

    return _credential(acquire)


def managed_identity() -> Credential:
    if not hasattr(msal, "ManagedIdentityClient"):
        raise SignInFailed('A managed identity needs a newer MSAL: pip install "msal>=1.29"')
    client_id = os.environ.get("AZURE_CLIENT_ID")
    identity = (
        msal.UserAssignedManagedIdentity(client_id=client_id) if client_id else msal.SystemAssignedManagedIdentity()
    )

    def acquire(resource: str) -> Any:
        session: Any = retrying_session()
        session.request = partial(session.request, timeout=IDENTITY_TIMEOUT_SECONDS)  # MSAL sets none.
        try:
            return msal.ManagedIdentityClient(identity, http_client=session).acquire_token_for_client(resource=resource)
        except (requests.RequestException, ValueError) as error:
            what = "did not answer" if isinstance(error, requests.RequestException) else "gave no token"
            raise SignInFailed(
                f"The managed identity service {what} ({type(error).__name__}). "
                "It works only on an Azure resource that has an identity. "
                "Set AZURE_CLIENT_ID only if that is user-assigned."
            ) from None

    return _credential(acquire)


def device_code(prompt: Callable[[str], None]) -> Credential:
    """Asks the person once. Later tokens, OneLake's among them, come from the refresh token."""
    settings = _application(os.environ.get("AZURE_TENANT_ID") or "organizations")
    application = cache(lambda: msal.PublicClientApplication(**settings))

    def acquire(resource: str) -> Any:
        scopes = [f"{resource}/.default"]
        for account in application().get_accounts():
            if renewed := application().acquire_token_silent(scopes, account, force_refresh=True):
                return renewed
        flow = application().initiate_device_flow(scopes)
        if "user_code" not in flow:
            return flow
        prompt(flow["message"])
        return application().acquire_token_by_device_flow(flow)

    return _credential(acquire)


def _application(tenant: str, client: str | None = None) -> dict[str, Any]:
    return {
        "client_id": client or required("AZURE_CLIENT_ID"),
        "authority": f"{authority_url()}/{tenant}",
        "instance_discovery": False,  # Otherwise MSAL asks Microsoft's host about any other authority.
        "timeout": TIMEOUT_SECONDS,
    }


def _credential(acquire: Callable[[str], Any]) -> Credential:
    def fetch(resource: str) -> Token:
        try:
            answer = acquire(resource)
        except (requests.RequestException, JSONDecodeError, RuntimeError) as error:
            raise SignInFailed(f"The sign-in service did not answer ({type(error).__name__}).") from None
        except ValueError:
            raise SignInFailed("The sign-in service does not know this tenant. Check AZURE_TENANT_ID.") from None
        if "access_token" not in answer:
            reason = str(answer.get("error_description") or answer.get("error")).splitlines()[0]
            raise SignInFailed(f"Sign-in was refused. {reason}")
        return Token(answer["access_token"], float(answer["expires_in"]))

    return fetch


def _key_and_certificate(data: bytes, password: bytes | None) -> tuple[Any, x509.Certificate]:
    if b"-----BEGIN" in data:
        return serialization.load_pem_private_key(data, password), x509.load_pem_x509_certificate(data)
    key, public, _ = pkcs12.load_key_and_certificates(data, password)
    if key is None or public is None:
        raise ValueError("no key or no certificate")
    return key, public
