"""Read a spreadsheet by what it is. Banks and shops give the name .xls to all kinds of tables."""

from loom.convert.formats import OLD_OFFICE, Extracted, Unreadable

ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def read_workbook(data: bytes) -> Extracted:
    if data.startswith(OLD_OFFICE):
        from loom.convert.office.old_excel import read_old_workbook

        if ENCRYPTED in data:
            raise Unreadable("It is encrypted with a password. Save a copy that has none.")
        return read_old_workbook(data)
    if data.startswith(b"PK"):
        from loom.convert.office.excel import read_workbook

        return read_workbook(data)
    from loom.convert.delimited import read_csv
    from loom.convert.html import read_html
    from loom.convert.text import decoded

    text = decoded(data)
    if "office:spreadsheet" in text and "<Workbook" in text:
        raise Unreadable("It is in Excel's XML format of 2003. Save it as .xlsx.")
    if "<table" in text.lower():
        return read_html(data)
    if not any(delimiter in text for delimiter in "\t;,"):
        raise Unreadable("It is damaged, or not a spreadsheet. Save it again.")
    return read_csv(data)
