"""The pager as a script program. A sandboxed script has no network, so its incidents are the mount's files.

From this folder: belay exec --trust "$(cat ../tour.sh)"
"""

import argparse
import json
import os
import sys
from pathlib import Path

CONFIG = json.loads(os.environ["BELAY_CLI_CONFIG"])
FOLDER = Path("/incidents", CONFIG["account"])

# An id is looked up here and never joined to a path, so it cannot lead to another account.
PATHS = {json.loads(path.read_text())["id"]: path for path in FOLDER.glob("*.json")}

HEADINGS = {"id": "ID", "state": "STATE", "summary": "SUMMARY", "acknowledgedBy": "ACKNOWLEDGED BY"}


def fail(prog, code, message):
    if "--json" in sys.argv:
        print(json.dumps({"error": {"code": code, "message": message}}, separators=(",", ":"), ensure_ascii=False))
    else:
        print(f"{prog}: {message}", file=sys.stderr)
    sys.exit(2 if code == "USAGE" else 1)


class Parser(argparse.ArgumentParser):
    """argparse's own errors would be plain text even under --json."""

    def error(self, message):
        fail(self.prog, "USAGE", f"{message}\nTry '{self.prog} --help' for more information.")


def find(args, incident_id):
    if incident_id not in PATHS:
        fail(args.parser.prog, "NOT_FOUND", f"There is no incident '{incident_id}' in {CONFIG['account']}.")
    return json.loads(PATHS[incident_id].read_text())


def show(args, document, rows):
    if args.json:
        print(json.dumps(document, separators=(",", ":"), ensure_ascii=False))
        return
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())


def list_incidents(args):
    found = [find(args, incident_id) for incident_id in sorted(args.ids or PATHS)]
    items = [item for item in found if args.state in (None, item["state"])]
    if not items:
        return show(args, {"count": 0, "items": [], "message": "No results."}, [["No results."]])
    keys = [key for key in HEADINGS if any(key in item for item in items)]
    rows = [[item.get(key, "") for key in keys] for item in [HEADINGS, *items]]
    show(args, {"count": len(items), "items": items}, rows)


def acknowledge(args):
    if args.by is None:
        args.parser.error("option '--by' is required")
    incident = {**find(args, args.id), "state": "acknowledged", "acknowledgedBy": args.by}
    PATHS[args.id].write_text(json.dumps(incident, indent=2, ensure_ascii=False) + "\n")
    result = {"acknowledged": args.id, "by": args.by}
    show(args, result, list(result.items()))


def parse():
    parser = Parser(prog=CONFIG["head"], description="See and acknowledge incidents")
    parser.add_argument("--version", action="version", version="%(prog)s 1.0.0")
    verbs = parser.add_subparsers(dest="verb", required=True)

    listing = verbs.add_parser("list", help="List incidents")
    listing.add_argument("ids", metavar="INCIDENT_ID", nargs="*", help="only these incidents")
    listing.add_argument("--state", choices=["open", "acknowledged"], help="only this state")
    listing.set_defaults(run=list_incidents, parser=listing)

    ack = verbs.add_parser("ack", help="Acknowledge an incident")
    ack.add_argument("id", metavar="INCIDENT_ID", help="as list shows it")
    ack.add_argument("--by", metavar="NAME", help="who takes it (required)")
    ack.set_defaults(run=acknowledge, parser=ack)

    for verb in (listing, ack):
        verb.add_argument("--json", action="store_true", help="print one JSON object")
    return parser.parse_args()


arguments = parse()
arguments.run(arguments)
