"""Sends one prompt through Belay's bridge, with a tool of its own.

    python3 client.py "How many ropes are in stock? Write it to stock.txt." [BELAY FLAGS]
"""

import json
import subprocess
import sys

STOCK = {"rope": 12, "helmet": 3}

COUNT_STOCK = {
    "name": "count_stock",
    "description": "How many of an item the shop has",
    "input_schema": {
        "type": "object",
        "properties": {"item": {"type": "string"}},
        "required": ["item"],
    },
}


def count_stock(call):
    item = call["input"]["item"]
    content = str(STOCK[item]) if item in STOCK else f"The shop sells no {item}."
    return {"type": "tool_result", "id": call["id"], "content": content, "is_error": item not in STOCK}


def ask_person(request):
    print(f"\n{request['message']}\nAllow this? [y/N] ", end="", file=sys.stderr, flush=True)
    allow = sys.stdin.readline().strip().lower() == "y"
    return {"type": "permission_response", "request_id": request["request_id"], "allow": allow}


def main(prompt, *flags):
    command = ["belay", "--ndjson", "--permission-callbacks", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as belay:

        def send(message):
            print(json.dumps(message), file=belay.stdin, flush=True)

        for event in map(json.loads, belay.stdout):
            kind = event["type"]
            if kind == "ready":
                send({"type": "message", "content": prompt, "tools": [COUNT_STOCK]})
            elif kind == "stream" and not event["data"].get("is_trace"):
                print(event["data"]["text"], end="", flush=True)
            elif kind == "tool_use" and event["name"] == COUNT_STOCK["name"]:
                send(count_stock(event))
            elif kind == "permission_request":
                send(ask_person(event))
            elif kind == "error":
                return event["error"]
            elif kind == "response":
                print()
                return 0 if event["stop_reason"] == "end_turn" else f"Stopped at {event['stop_reason']}."
    return "Belay ended without an answer."


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
