import pytest

BOOKS = """\
filters:
  and:
    - file.inFolder("Books")
    - not:
        - file.hasTag("draft")
        - status == "lost"
formulas:
  each: (price / pages * 100).round(1)
  label: file.name + " " + formula.each
properties:
  note.price:
    displayName: Price
summaries:
  twice: values.sum() * 2
views:
  - name: All
    order: [file.name, author, price, formula.each]
    summaries: {price: Sum, pages: twice}
  - name: By author
    filters: list(author).contains(this)
  - name: Grouped
    order: [file.name, price]
    groupBy: {property: status, direction: DESC}
    sort: [{property: price, direction: DESC}]
    summaries: {price: Average}
  - name: Dearest
    sort: [{property: price, direction: DESC}]
    limit: 2
"""


@pytest.fixture
def shelf(box):
    """Four books in the base, and two that its filters leave out."""
    for name, properties in {
        "Part 10": 'author: "[[Ann Lee]]"\nprice: 12.5\npages: 250\nstatus: read',
        "Part 2": 'author: ["[[People/Ann Lee|Ann]]", "[[Bo]]"]\nprice: 30\npages: 400\nstatus: read',
        "Émile": "author: [[Bo]]\nPrice: 9\npages: 100\nstatus: open",
        "Zoo": "pages: 10",
        "Lost": "status: lost",
        "Sketch": "tags: [draft/early]",
    }.items():
        box.write(f"Books/{name}.md", f"---\n{properties}\n---\nA book.\nprice:: 1000\n")
    box.write("People/Ann Lee.md", "Her books:\n\n![[Books.base#By author]]\n")
    box.write("Books.base", BOOKS)
    return box
