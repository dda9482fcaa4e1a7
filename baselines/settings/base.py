"""What all settings have in common: they are frozen, validated and spelled one way."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator, model_validator

from baselines.settings.errors import unknown

_WORDS = (
    *("exploration", "lr_schedule", "reward_shift", "reward_scale", "gamma", "order"),
    *("activation", "loss", "optimiser", "engine"),
)


class Settings(BaseModel):
    # An env's option may be infinite, and must not be stored as null.
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, ser_json_inf_nan="constants"
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            for key in data:
                if key not in cls.model_fields:
                    raise ValueError(unknown("key", str(key), cls.model_fields))
        return data

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_truth_as_a_number(cls, value: Any, info: ValidationInfo) -> Any:
        declared = str(cls.model_fields[str(info.field_name)].annotation)
        items = value if isinstance(value, list | tuple) else [value]
        if "bool" not in declared and any(isinstance(item, bool) for item in items):
            raise ValueError(f"it is {str(value).lower()}, and takes no true or false")
        return value

    @field_validator(*_WORDS, mode="before", check_fields=False)
    @classmethod
    def _spell_words_one_way(cls, value: Any) -> Any:
        return value.strip().casefold().replace("_", "-") if isinstance(value, str) else value

    def replace(self, **changes: Any) -> Any:
        """A validated copy with some settings changed."""
        return self.model_validate({**self.model_dump(), **changes})
