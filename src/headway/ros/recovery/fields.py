"""Fills a message of any type from text, checking each value. rclpy would abort on a wrong one."""

from collections.abc import Mapping
from string import Template
from typing import Any

from rosidl_parser import definition as idl

from headway.errors import HeadwayError
from headway.recovery.rule_file import BOOLEANS
from headway.recovery.rules import PLACEHOLDERS
from headway.ros.interface import import_type


def build_message(
    message_type: Any, values: Any, variables: Mapping[str, str], path: str = ""
) -> Any:
    """Make a message from a rule's `with` values. `variables` replace $name in text."""
    message = message_type()
    types = dict(
        zip(message_type.get_fields_and_field_types(), message_type.SLOT_TYPES, strict=True)
    )
    known = f"{message_type.__name__} has {', '.join(types) or 'no fields'}"
    if values and not isinstance(values, dict):
        raise HeadwayError(f"{path or 'with'} needs `field: value` pairs. {known}.")
    for name, value in (values or {}).items():
        where = f"{path}.{name}".lstrip(".")
        if name not in types:
            raise HeadwayError(f"there is no field {where}. {known}.")
        try:
            setattr(message, name, _convert(message_type, types[name], value, variables, where))
        except (AssertionError, ArithmeticError, KeyError, TypeError, ValueError) as error:
            wanted = message_type.get_fields_and_field_types()[name]
            raise HeadwayError(
                f"{where} cannot be {value!r}. Write what its type, {wanted}, can hold."
            ) from error
    return message


def listed(value: Any) -> list[Any]:
    """Return a list's items. A single value counts as a list of one."""
    return value if isinstance(value, list) else [value] * bool(value)


def _convert(owner: Any, slot: Any, value: Any, variables: Mapping[str, str], path: str) -> Any:
    if isinstance(slot, idl.AbstractNestedType):
        items = listed(value)
        size, maximum = getattr(slot, "size", len(items)), getattr(slot, "maximum_size", len(items))
        if size != len(items) or maximum < len(items):
            raise ValueError("the wrong length")
        return [_convert(owner, slot.value_type, item, variables, path) for item in items]
    if isinstance(slot, idl.NamespacedType):
        return build_message(
            import_type("/".join(slot.namespaced_name()), "msg"), value, variables, path
        )
    if not isinstance(value, str):
        raise TypeError("not one value")
    if isinstance(slot, idl.AbstractGenericString):
        try:
            return Template(value).substitute(variables)[: getattr(slot, "maximum_size", None)]
        except (KeyError, ValueError) as error:
            known = ", ".join(f"${word}" for word in PLACEHOLDERS)
            raise HeadwayError(f"{path} cannot be {value!r}. Use {known}, or $$ for $.") from error
    if value.isupper() and hasattr(owner, value):  # One of the message's constants.
        return getattr(owner, value)
    return _number(slot.typename, value)


def _number(kind: str, text: str) -> Any:
    if kind == "boolean":
        return (BOOLEANS | {"1": True, "0": False})[text.lower()]
    if kind in idl.FLOATING_POINT_TYPES:
        return float(text)
    if kind == "octet":
        return bytes([int(text)])
    bits, number = int("".join(filter(str.isdigit, kind)) or 8), int(text)
    minimum = -(1 << bits - 1) if kind.startswith("int") else 0
    if not minimum <= number < minimum + (1 << bits):
        raise ValueError("out of range")
    return number
