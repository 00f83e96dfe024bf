"""Read office documents.

anydoc parses them, and gives numbers of lists and headings, equations, footnotes, merged cells and diagrams. It has no
place for the look of letters or for comments, so each format's module first writes those into the text, as marks.
"""
