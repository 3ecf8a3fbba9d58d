"""Reports whether the description's overrides will be honoured. The live run enforces the allow-lists itself."""

from collections.abc import Iterator, Mapping

from lakegate.config.allow_lists import descriptions_may_override, violated_allow_list
from lakegate.results import Finding, Severity


def review_overrides(overrides: Mapping[str, str], environment: Mapping[str, str]) -> Iterator[Finding]:
    for key, guid in overrides.items():
        if reason := _refusal_reason(key, guid, environment):
            message = f"The description's {key}, {guid}, will not be honoured: {reason}."
            yield Finding(code="override-refused", severity=Severity.WARNING, message=message)
        else:
            message = f"The description points the live checks at {key} {guid}."
            yield Finding(code="override", severity=Severity.NOTE, message=message)


def _refusal_reason(key: str, guid: str, environment: Mapping[str, str]) -> str | None:
    if not descriptions_may_override(environment):
        return "ENABLE_PR_RUNTIME_OVERRIDES is false"
    if allow_list := violated_allow_list(key, guid, environment):
        return f"it is not in {allow_list}, so the live checks will refuse to run"
    return None
