"""A backend for rpg.ledger. It mints tokens, receives results and departures, and keeps characters in SQLite.

Run it beside token-key.pem and results-secret, with `ledger` on the PATH: python3 backend.py [PORT]
"""

import hmac
import json
import sqlite3
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

SECRET = Path("results-secret").read_text(encoding="utf-8-sig").split()[0].encode()
db = sqlite3.connect("rpg.sqlite")
db.executescript("""
    CREATE TABLE IF NOT EXISTS heroes (player TEXT PRIMARY KEY, room, revision, tenure, sequence, character);
    CREATE TABLE IF NOT EXISTS awards (player TEXT, name TEXT, total, PRIMARY KEY (player, name));
    CREATE TABLE IF NOT EXISTS reports (id TEXT PRIMARY KEY);
""")


def log_in(player: str, room: str) -> dict[str, Any]:
    """A real game would first check who is asking."""
    with db:
        db.execute("INSERT OR IGNORE INTO heroes VALUES (?, ?, 0, '', 0, ?)", (player, room, '{"archetype": "Hero"}'))
        # The latest room wins, or a seat that is still held in the last one would make every save from this one stale.
        db.execute(
            """UPDATE heroes SET room = :room, revision = revision + 1, tenure = ''
               WHERE player = :player AND room != :room""",
            {"room": room, "player": player},
        )
    revision, stored = db.execute("SELECT revision, character FROM heroes WHERE player = ?", (player,)).fetchone()
    character = json.loads(stored) | {"revision": revision}
    flags = [f"--player={player}", f"--room={room}", f"--character={json.dumps(character)}"]
    token = subprocess.check_output(["ledger", "token", "mint", *flags], text=True).strip()
    awards = dict(db.execute("SELECT name, total FROM awards WHERE player = ?", (player,)))
    return {"token": token, "character": character, "awards": awards}


def save(entry: dict[str, Any]) -> None:
    for name, amount in entry["awards"].items():
        db.execute(
            "INSERT INTO awards VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET total = total + excluded.total",
            (entry["player"], name, amount),
        )
    # A save counts if it began from the stored revision, or comes later in the stay that made that revision.
    stored = db.execute(
        """UPDATE heroes SET revision = revision + 1, tenure = :tenure, sequence = :sequence, character = :character
           WHERE player = :player AND (revision = :revision OR (tenure = :tenure AND sequence < :sequence))""",
        entry | {"revision": entry["character"].get("revision"), "character": json.dumps(entry["character"])},
    )
    if not stored.rowcount:
        print(f"refused a stale save of {entry['player']!r}", file=sys.stderr)


def receive(key: str, entries: list[dict[str, Any]]) -> None:
    """A report may come twice, so its key is stored in the same transaction as its rewards."""
    with db:
        if db.execute("INSERT OR IGNORE INTO reports VALUES (?)", (key,)).rowcount:
            # Someone who left early has no character in the result, because their departure has it.
            for entry in entries:
                if "character" in entry:
                    save(entry)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        signature = "sha256=" + hmac.new(SECRET, body, "sha256").hexdigest()
        answer: dict[str, Any] = {}
        if self.path == "/login":
            answer = log_in(**json.loads(body))
        elif not hmac.compare_digest(signature.encode(), self.headers.get("Ledger-Signature", "").encode()):
            return self.send_error(401)
        elif self.path == "/results":
            result = json.loads(body)
            receive(result["fight"], result["players"])
        elif self.path == "/departures":
            departure = json.loads(body)
            receive(departure["tenure"], [departure])
        else:
            return self.send_error(404)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000), Handler)
    print(f"listening on 127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
