"""No include points up the layers that docs/architecture.md lists."""

import re

from support import PROJECT


def test_includes_follow_the_table():
    table = (PROJECT / "docs/architecture.md").read_text().partition("\n## Areas\n")[2]
    rows = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", table, re.MULTILINE)
    areas = {area for area, _ in rows}
    assert areas == {path.name for path in (PROJECT / "src").iterdir() if path.is_dir()}
    for area, listed in rows:
        allowed = areas if listed.strip() == "all" else {area, "base", *re.findall(r"\w+", listed)}
        for path in [*PROJECT.glob(f"src/{area}/*.[ch]"), *PROJECT.glob(f"include/{area}/*")]:
            used = set(re.findall(r'#include "([\w.]+)/', path.read_text()))
            assert used <= allowed, f"{path.relative_to(PROJECT)} includes {used - allowed}"
