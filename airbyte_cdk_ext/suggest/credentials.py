"""Taking the secrets out of a request. They go into the config, and never into the manifest."""

import base64
import re
from dataclasses import dataclass, field

from ..runtime.support import Json, JsonObject
from .quoting import survives_rendering, template
from .words import unused, words_of

_SECRET_NAME = re.compile(
    r"auth|token|key|secret|passw|cookie|credential|(^|_)(signature|sig|pwd)$"
)
# These have one of those words in them, and are no secret.
_HARMLESS_NAME = re.compile(
    r"authors?(_(id|name|email|username))?|keywords?|(sort|order|group)(_?by)?_?keys?|"
    r"(next_?)?(page|pagination|continuation)_?token|next_?token"
)
_SHORTEST_MASKED = 4


def is_secret_name(name: str) -> bool:
    words = words_of(name)
    return bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.fullmatch(words)


@dataclass
class Credentials:
    """The secrets of one request. The first of them becomes the authenticator."""

    config: dict[str, str] = field(default_factory=dict)
    authenticator: JsonObject | None = None
    # The secrets as they may be sent or echoed, to keep them out of all that we print.
    spellings: list[str] = field(default_factory=list)

    def add_user(self, user: str) -> None:
        name, _, password = user.partition(":")
        self.authenticator = {
            "type": "BasicHttpAuthenticator",
            "username": self.keep("username", name),
        }
        if password:
            self.authenticator["password"] = self.keep("password", password)
        self.spellings.append(base64.b64encode(f"{name}:{password}".encode()).decode())

    def add(self, place: str, name: str, value: str) -> str | None:
        """`place` is `header` or `request_parameter`.

        It returns the template to put in that place, or None if the authenticator sends the value.
        """
        scheme, _, token = value.partition(" ")
        self.spellings += [token] if token else []
        if self.authenticator:
            return self.keep(name, value)
        if (place, name.lower(), scheme) == ("header", "authorization", "Bearer") and token:
            self.authenticator = {
                "type": "BearerAuthenticator",
                "api_token": self.keep("token", token),
            }
            return None
        self.authenticator = {
            "type": "ApiKeyAuthenticator",
            "api_token": self.keep(name, value),
            "inject_into": {"type": "RequestOption", "inject_into": place, "field_name": name},
        }
        return None

    def keep(self, name: str, value: str) -> str:
        """Puts a secret into the config, and returns the template that reads it from there."""
        key = unused([words_of(name) or "secret"], self.config)
        self.config[key] = value
        self.spellings.append(value)
        # Without the filter, the CDK would read a secret such as 12e5 as a number.
        as_text = "" if survives_rendering(value) else " | tojson"
        return template(f"config['{key}']{as_text}")

    def to_mask(self) -> list[str]:
        """Masking a very short value would garble every message, and hide nothing."""
        return [each for each in self.spellings if len(each) >= _SHORTEST_MASKED]

    def are_in(self, text: str) -> bool:
        """An ordinary word, such as the password "password", may be in a text by chance."""
        return any(
            len(each) >= 8 and not each.isalpha() and each in text for each in self.spellings
        )

    def specification(self) -> dict[str, Json]:
        fields = {key: {"type": "string", "airbyte_secret": True} for key in self.config}
        return {
            "type": "object",
            **({"required": list(fields)} if fields else {}),
            "properties": fields,
        }
