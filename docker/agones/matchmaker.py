"""An example matchmaker for the fleet. POST {"player", "room"} to it for an address and a token.

usage: python3 matchmaker.py PORT, with kubectl and ledger on the PATH, and token-key.pem in the current folder.

It believes whoever asks, and keeps its rooms in memory. Yours must log its players in, and use your database.
"""

import json
import random
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

NEW_ROOM = Path(__file__).with_name("allocation.yaml").read_text()
WHOLE_SERVER = json.dumps({
    "apiVersion": "allocation.agones.dev/v1",
    "kind": "GameServerAllocation",
    "spec": {"selectors": [{"gameServerState": "Ready", "matchLabels": {"agones.dev/fleet": "ledger"}}]},
})
# A player who asks again within this many seconds did not get in.
RETRY_SECONDS = 8

homes: dict[str, str] = {}
# For each server that may be leaving or lost, the one that takes its rooms.
successors: dict[str, str] = {}
attempts: dict[tuple[str, str], tuple[float, int]] = {}


def run(*command: str, given: str = "") -> str:
    return subprocess.run(command, input=given, text=True, stdout=subprocess.PIPE, check=True).stdout.strip()


def allocate(request: str) -> str:
    for attempt in range(5):
        status = json.loads(run("kubectl", "create", "-f", "-", "-o", "json", given=request))["status"]
        if status["state"] == "Allocated":
            return str(status["gameServerName"])
        time.sleep(random.uniform(0.25, 0.5) * (attempt + 1))
    raise LookupError("no server is free")


def find(name: str | None) -> Json | None:
    text = name and run("kubectl", "get", "gameserver", name, "--ignore-not-found", "-o", "json")
    server: Json | None = json.loads(text) if text else None
    return server if server and server["status"]["state"] == "Allocated" else None


def choose(room: str, attempt: int) -> Json:
    """Only the server that has the room lets a player in, so a wrong guess costs no more than another attempt."""
    while not (home := find(homes.get(room))):
        homes[room] = successors.get(homes.get(room, "")) or allocate(NEW_ROOM)
    metadata = home["metadata"]
    is_leaving = "ledger/drain" in metadata.get("labels", {}) or "deletionTimestamp" in metadata
    # Agones is slow to notice a lost node, so every second attempt goes to the other of the two.
    if is_leaving == (attempt % 2 == 1):
        return home
    while not (successor := find(successors.get(homes[room]))):
        successors[homes[room]] = allocate(WHOLE_SERVER)
    return successor


def locate(player: str, room: str) -> Json:
    asked, attempt = attempts.get((player, room), (-RETRY_SECONDS, 0))
    attempt = attempt + 1 if time.monotonic() - asked < RETRY_SECONDS else 0
    attempts[player, room] = time.monotonic(), attempt
    server = choose(room, attempt)
    metadata, status = server["metadata"], server["status"]
    hashes = metadata.get("annotations", {}).get("agones.dev/sdk-certificate-hashes", "")
    claims = (f"--audience={metadata['name']}", f"--room={room}", f"--player={player}", "--valid-for=1m")
    return {
        "server": f"{status['address']}:{status['ports'][0]['port']}",
        "token": run("ledger", "token", "mint", *claims),
        "certificate_hashes": hashes.split(",") if hashes else [],
    }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        try:
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, answer = 200, locate(str(asked["player"]), str(asked["room"]))
        except (LookupError, TypeError, ValueError, subprocess.CalledProcessError) as error:
            status, answer = 503, {"error": str(error)}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


if __name__ == "__main__":
    listener = HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    print(f"listening at 127.0.0.1:{listener.server_port}", flush=True)
    listener.serve_forever()
