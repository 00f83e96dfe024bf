"""As much of Gmail's IMAP as Loom speaks, from its documents. It has one folder's worth of mail."""

import re
import socketserver
import threading

FOLDERS = {"INBOX": "", "[Gmail]": r"\Noselect", "[Gmail]/Gesendet": r"\Sent", "[Gmail]/Alle Nachrichten": r"\All"}


class Gmail(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, authority):
        super().__init__(("127.0.0.1", 0), _Session)
        self.socket = authority.server_context().wrap_socket(self.socket, server_side=True)
        self.url = f"imaps://127.0.0.1:{self.server_address[1]}"
        self.mails, self.commands = {}, []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def deliver(self, data, *, category="primary", labels="", thread=0):
        self.mails[len(self.mails) + 1] = {"data": data, "category": category, "labels": labels, "thread": thread}

    def close(self):
        self.shutdown()
        self.server_close()


class _Session(socketserver.StreamRequestHandler):
    extension, mails = "", None

    def handle(self):
        self.wfile.write(b"* OK Gimap ready\r\n")
        for line in self.rfile:
            tag, command = line.decode().strip().split(" ", 1)
            self.server.commands.append(command)
            verb, _, rest = command.removeprefix("UID ").partition(" ")
            answer = getattr(self, verb.lower(), None)
            untagged = [f"* {text}\r\n" for text in answer(rest)] if answer else []
            self.wfile.write("".join([*untagged, f"{tag} {'OK' if answer else 'BAD'} Done\r\n"]).encode("latin-1"))

    def capability(self, _):
        return [f"CAPABILITY IMAP4rev1{self.extension}"]

    def login(self, _):
        self.extension = " X-GM-EXT-1"
        return []

    def logout(self, _):
        return ["BYE Logging out"]

    def list(self, _):
        return [f'LIST ({flag}) "/" "{name}"' for name, flag in FOLDERS.items()]

    def examine(self, name):
        self.mails = {} if FOLDERS[name.strip('"')] == r"\Sent" else self.server.mails
        return [f"{len(self.mails)} EXISTS", "OK [UIDVALIDITY 1] UIDs valid"]

    def search(self, criteria):
        category = re.search(r'X-GM-RAW "category:(\w+)"', criteria)
        uids = [str(uid) for uid, mail in self.mails.items() if not category or mail["category"] == category[1]]
        if thread := re.search(r"X-GM-THRID (\d+)", criteria):
            uids = [str(uid) for uid, mail in self.mails.items() if mail["thread"] == int(thread[1])]
        return [" ".join(["SEARCH", *uids])]

    def fetch(self, rest):
        for uid in map(int, rest.split()[0].split(",")):
            mail = self.mails[uid]
            ours = f"X-GM-MSGID {2**64 - uid} X-GM-THRID {mail['thread']} X-GM-LABELS ({mail['labels']}) "
            body = f"BODY[]<0> {{{len(mail['data'])}}}\r\n{mail['data'].decode('latin-1')}"
            yield f"{uid} FETCH ({ours if 'X-GM-' in rest else ''}UID {uid} FLAGS () {body})"
