"""This module declares settings, each with its type, its default and its role.

A group of settings is a frozen dataclass, and a field whose default is such a dataclass is a nested
group. The roles decide which settings enter a run's identity, the report and a saved model's
recipe.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import Field, dataclass, field, fields, is_dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

from xmtc.errors import SettingError, require
from xmtc_baselines.checks import suggestion

Group = TypeVar("Group")
Check = Callable[[str, Any], None]  # It takes a key and a value, and raises a SettingError.

# A group that has a field of this name is open: the field collects the keys that are not declared.
_OTHERS = "others"


class Role(Enum):
    """A role says what a setting changes. All roles but PLACE are part of a run's identity.

    Attributes:
        METHOD: It shapes the model. The report tells such runs apart, or chooses on validation.
        DATA: It changes the problem. The report puts such runs in different tables.
        REPEAT: It repeats the experiment, as a seed does. The report averages over such runs.
        RECORD: It changes what a run records, but not its model. The report shows one such run.
        PLACE: It changes no result. Paths and logging have this role.
    """

    METHOD = auto()
    DATA = auto()
    REPEAT = auto()
    RECORD = auto()
    PLACE = auto()


@dataclass(frozen=True)
class _Declaration:
    """A `_Declaration` keeps the arguments of `setting` in a field's metadata."""

    role: Role | None = None
    check: Check | None = None
    needs: str | None = None
    by_content: bool = False
    strict: bool = False


def setting(
    default: Any,
    role: Role | None = None,
    check: Check | None = None,
    *,
    needs: str | None = None,
    by_content: bool = False,
    strict: bool = False,
) -> Any:
    """Declare a dataclass field as a setting, or as a nested group of settings.

    Args:
        default: The default value. If it is a dataclass, the field is a nested group.
        role: What the setting changes. By default it has the role of the group that it is in.
        check: A function that refuses invalid values. If the default is None, None is always valid.
        needs: What a job must use for the setting to count, such as "trainer".
        by_content: If true, the setting names files. A run's identity then hashes their content,
            and not the setting's value.
        strict: If true, an undeclared key in this group is an error, and not just a warning.
    """
    metadata = {_Declaration: _Declaration(role, check, needs, by_content, strict)}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def check_values(group: Any, prefix: str = "") -> None:
    """Run the declared checks on a group's values. Messages put `prefix` before each name."""
    for each in fields(group):
        check, value = _declaration(each).check, getattr(group, each.name)
        if check and not (value is None and each.default is None):
            check(prefix + each.name, value)


def read(
    kind: type[Group], values: Mapping[str, Any], uses: Collection[str] = (), prefix: str = ""
) -> Group:
    """Build a group of settings from a config's values.

    Args:
        kind: The group's dataclass.
        values: The config's values. A setting that they lack keeps its default.
        uses: What the job uses. A setting that `needs` anything else keeps its default too.
        prefix: The text that error messages put before a setting's name.
    """
    arguments: dict[str, Any] = {}
    for each in _declared(kind):
        declaration, key = _declaration(each), prefix + each.name
        if each.name not in values or not _is_used(declaration, uses):
            continue
        value = values[each.name]
        if is_dataclass(each.default):
            require(isinstance(value, Mapping), f"{key} is a group of settings; got {value!r}")
            if declaration.strict:
                require_known(value, names_of(each.default), f"{key}.")
            value = read(type(each.default), value, uses, f"{key}.")
        arguments[each.name] = value
    if _is_open(kind):
        declared = names_of(kind)
        arguments[_OTHERS] = {key: value for key, value in values.items() if key not in declared}
    return kind(**arguments)


def as_config(group: Any, uses: Collection[str] | None = None) -> dict[str, Any]:
    """Return a group's values in the form that `read` takes.

    With `uses`, it leaves out the settings that cannot change the result of a job that uses those
    things: the ones with the role PLACE, and the ones that need anything else.
    """
    values = dict(getattr(group, _OTHERS, {}))
    for each in _declared(group):
        declaration, value = _declaration(each), getattr(group, each.name)
        if uses is None or (declaration.role is not Role.PLACE and _is_used(declaration, uses)):
            values[each.name] = as_config(value, uses) if is_dataclass(value) else value
    return values


def with_defaults(kind: type, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values with the default of each missing setting, as an older run may lack some."""
    filled = dict(values)
    for each in _declared(kind):
        if not is_dataclass(each.default):
            filled.setdefault(each.name, _default(each))
        elif isinstance(nested := values.get(each.name, {}), Mapping):
            filled[each.name] = with_defaults(type(each.default), nested)
    return filled


class UsedValue(NamedTuple):
    """A `UsedValue` is one value of a config, with its dotted key and its declared properties."""

    key: str
    value: Any
    role: Role
    by_content: bool


def used_values(
    kind: type, values: Mapping[str, Any], uses: Collection[str]
) -> Iterator[UsedValue]:
    """Yield each value that a job uses, under its dotted key. The values need not be valid.

    An undeclared key at the top level counts as a setting of the method, so that two runs which
    differ in it are never taken for one.
    """
    return _used_values(
        kind, with_defaults(kind, values), uses, UsedValue("", None, Role.METHOD, False)
    )


def undeclared_keys(kind: type, values: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """Yield the dotted keys that are not declared, and that `read` therefore ignores."""
    declared = {each.name: each for each in _declared(kind)}
    for name, value in values.items():
        each = declared.get(name)
        if each is None:
            if not _is_open(kind):
                yield from (key for key, _ in flatten({name: value}, prefix))
        elif is_dataclass(each.default) and isinstance(value, Mapping):
            yield from undeclared_keys(type(each.default), value, f"{prefix}{name}.")


def require_known(given: Collection[str], known: Collection[str], prefix: str = "") -> None:
    """Refuse the first of the `given` names that is not `known`, and suggest the nearest."""
    for name in given:
        if name not in known:
            hint = suggestion(f"{prefix}{name}", [prefix + other for other in known])
            choices = f"; the settings there are {', '.join(known)}" if known else ""
            raise SettingError(f"there is no setting {prefix}{name}{hint or choices}")


def names_of(group: Any) -> list[str]:
    """Return the names of the settings that a group, or its class, declares."""
    return [each.name for each in _declared(group)]


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value of nested mappings with its dotted key."""
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def changed(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of nested mappings with other values. A key with dots reaches into them."""
    result = dict(values)
    for key, value in changes.items():
        name, is_nested, rest = key.partition(".")
        if is_nested:
            inner = result.get(name) or {}
            require(isinstance(inner, Mapping), f"there is no setting {key}")
            value = changed(inner, {rest: value})
        result[name] = value
    return result


def dotted_keys(values: Mapping[str, Any]) -> list[str]:
    """Return the dotted key of each value of nested mappings, and of each group of values."""
    paths = (key.split(".") for key, _ in flatten(values))
    return list({".".join(path[:n]): None for path in paths for n in range(1, len(path) + 1)})


def _used_values(
    kind: type, values: Mapping[str, Any], uses: Collection[str], parent: UsedValue
) -> Iterator[UsedValue]:
    declared = {each.name: each for each in _declared(kind)}
    prefix = f"{parent.key}." if parent.key else ""
    for name, value in values.items():
        each = declared.get(name)
        declaration = _declaration(each) if each else _Declaration()
        if not _is_used(declaration, uses) or (not each and prefix and not _is_open(kind)):
            continue
        by_content = declaration.by_content or parent.by_content
        used = UsedValue(f"{prefix}{name}", value, declaration.role or parent.role, by_content)
        if each and is_dataclass(each.default) and isinstance(value, Mapping):
            yield from _used_values(type(each.default), value, uses, used)
        elif each and each.type is float and isinstance(value, float) and value.is_integer():
            yield used._replace(value=int(value))  # 0 and 0.0 are the same setting.
        else:
            leaves = flatten({name: value}, prefix)
            yield from (used._replace(key=key, value=leaf) for key, leaf in leaves)


def _declared(group: Any) -> list[Field]:
    return [each for each in fields(group) if each.name != _OTHERS]


def _is_open(kind: Any) -> bool:
    """Tell whether a group collects its undeclared keys in the field `others`."""
    return any(each.name == _OTHERS for each in fields(kind))


def _declaration(each: Field) -> _Declaration:
    return each.metadata.get(_Declaration, _Declaration())


def _default(each: Field) -> Any:
    default = each.default_factory() if callable(each.default_factory) else each.default
    return list(default) if isinstance(default, tuple) else default  # A config holds lists.


def _is_used(declaration: _Declaration, uses: Collection[str]) -> bool:
    return declaration.needs is None or declaration.needs in uses
