"""The columns of a model that was fitted without their names."""

from typing import TYPE_CHECKING

from ifonly.models.errors import model_error

if TYPE_CHECKING:
    from ifonly.policy import Policy


def columns_by_position(width: int | None, policy: "Policy") -> tuple[str, ...]:
    """The policy's columns or else the data's, if there are as many as the model reads."""
    stated = policy.columns
    if width is None:
        return stated
    in_data = () if policy.data is None else tuple(map(str, policy.data.columns))
    in_data = tuple(name for name in in_data if name != policy.id_column)
    if len(stated) == width:
        shared = [name for name in in_data if name in stated]
        if shared != [name for name in stated if name in in_data]:
            raise model_error(
                "unnamed-columns",
                "the model was fitted without column names, and the policy and the data list"
                " their columns in different orders",
                "put both in the order that the model was fitted in, or fit it on a DataFrame",
            )
        return stated
    if len(in_data) == width:
        return in_data
    found = f"the policy has {len(stated)}" + f" and the data {len(in_data)}" * bool(in_data)
    raise model_error(
        "unnamed-columns",
        f"the model was fitted on {width} columns without names, but {found}",
        "list just its columns as features, in the order of fitting, or fit it on a DataFrame",
    )
