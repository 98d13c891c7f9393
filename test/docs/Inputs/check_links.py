"""check_links.py CHECKOUT: every link in the manual leads to a file, and to its heading."""

import re
import sys
from pathlib import Path


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


checkout = Path(sys.argv[1])
broken = []
for page in [
    checkout / "README.md",
    *checkout.glob("docs/*.md"),
    *checkout.glob("examples/*/*.md"),
]:
    for file, anchor in re.findall(r"\]\((?!https:)([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{page.name}: {file}#{anchor}")
sys.exit("\n".join(broken) or None)
