"""Write an Outlook message as a compound file (MS-CFB), since no library in use can."""

import struct
from datetime import UTC, datetime

END, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def storage(properties, header=8, **inner):
    """Lay out properties by their numbers. Text in a tuple is stored as bytes of the message's code page."""
    streams, table = {}, bytes(header)
    for id, value in properties.items():
        if isinstance(value, datetime):
            seconds = int((value - datetime(1601, 1, 1, tzinfo=UTC)).total_seconds())
            table += struct.pack("<HH4xq", 0x40, id, seconds * 10**7)
        elif isinstance(value, int):
            table += struct.pack("<HH4xq", 3, id, value)
        else:
            type = {str: 0x1F, tuple: 0x1E, bytes: 0x102, dict: 0x0D}[value.__class__]
            data = value.encode("utf-16-le") if type == 0x1F else value[0] if type == 0x1E else value
            streams[f"__substg1.0_{id:04X}{type:04X}"] = data
    return {**streams, "__properties_version1.0": table, **inner}


def message(properties, recipients=(), attachments=(), header=32):
    parts = {f"__recip_version1.0_#{at:08X}": storage(each) for at, each in enumerate(recipients)}
    parts |= {f"__attach_version1.0_#{at:08X}": storage(each) for at, each in enumerate(attachments)}
    return storage(properties, header, **parts)


def compound_file(root):
    """Every stream goes into the mini stream, so each must be under 4,096 bytes."""
    entries, mini, mini_table = [], bytearray(), []

    def chain(table, count):
        first = len(table)
        table += [*range(first + 1, first + count), END] if count else []
        return first if count else END

    def add(name, content):
        entries.append(entry := {"name": name, "right": FREE, "child": FREE, "start": 0, "size": 0, "type": 1})
        at = len(entries) - 1
        if isinstance(content, dict):
            last = None
            for kid in [add(*each) for each in content.items()]:
                (entries[last] if last else entry)["right" if last else "child"] = last = kid
        else:
            entry |= {"type": 2, "size": len(content), "start": chain(mini_table, -(-len(content) // 64))}
            mini.extend(content + bytes(-len(content) % 64))
        return at

    def sectors(data, filler=b"\0"):
        start = chain(table, -(-len(data) // 512))
        body.extend(data + filler * (-len(data) % 512))
        return start

    add("Root Entry", root)
    table, body = [0xFFFFFFFD], bytearray()
    directory = sectors(bytes(128 * len(entries)))
    mini_table_start = sectors(struct.pack(f"<{len(mini_table)}I", *mini_table), b"\xff")
    entries[0] |= {"type": 5, "size": len(mini), "start": sectors(bytes(mini))}
    for at, each in enumerate(entries):
        name = each["name"].encode("utf-16-le")
        fields = (each["type"], 1, FREE, each["right"], each["child"], each["start"], each["size"])
        struct.pack_into("<64sHBBIII36xIQ", body, at * 128, name, len(name) + 2, *fields)
    layout = (0, 1, directory, 0, 4096, mini_table_start, -(-len(mini_table) // 128), END, 0, 0)
    head = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, *layout)
    return head.ljust(512, b"\xff") + struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff") + bytes(body)
