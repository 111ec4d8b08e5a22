"""Which rows a caller may know of. `View` asks this, for the owner, a team's members and an application's users."""

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.columns import audience_label
from session_memory.catalog.table import Mask
from session_memory.domain.access import Member
from session_memory.system import capture


def visible(catalog: Catalog, member: Member | None, captured_in: str | None) -> Mask:
    """Mark all that a caller may know of: not forgotten, meant for them, and resting on nothing that is not.

    `captured_in` is given for a hook, as `View` explains.
    """
    graph = catalog.graph
    mask: Mask = catalog["first"].copy()
    is_hook = captured_in is not None
    keeps_captured = (member or is_hook) and catalog["captured"].any() and not capture.is_shared()
    if keeps_captured and member:
        mask &= ~catalog["captured"]
    elif keeps_captured:
        mask &= ~catalog["captured"] | catalog.in_projects(captured_in or "")
    if is_hook:
        mask &= ~catalog["of_user"]
    if member:
        mask &= catalog.labelled("audience", *map(audience_label, member.audiences))
        while True:
            rests_on_hidden = mask[graph.citing_rows] & ~mask[graph.cited_rows]
            if not rests_on_hidden.any():
                break
            mask[graph.citing_rows[rests_on_hidden]] = False
    mask[graph.forgotten_rows] = False
    return mask
