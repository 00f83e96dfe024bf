from tests.support.command_line import loom, loom_json
from tests.support.site import article


def test_graft_keeps_a_pages_main_text_figures_and_math_and_fetches_it_once(box, site):
    box.write("wiki/Tidal power/raw/First.md", "x")
    site.put("/curve.png", b"\x89PNG\r\n\x1a\n" + b"0" * 99, "image/png")
    figure = "<figure><img src='/curve.png'><figcaption>Heights at Saint-Malo</figcaption></figure>"
    math = "<math><semantics><mi>E</mi><annotation encoding='application/x-tex'>E=mgh</annotation></semantics></math>"
    page = article("Marée: a guide", "The marée rises by thirteen metres.", figure, f"It yields {math} each time.")
    url = site.put("/guide", page.encode("windows-1252"), "text/html; charset=windows-1252")

    result = loom_json("graft", "--url", url, "--into", "tidal", "--kind", "blog")
    text = box.read(result["note"])
    assert result["note"].startswith("wiki/Tidal power/raw/Marée") and (box.root / result["source"]).exists()
    assert "The marée rises" in text and "$E=mgh$" in text and "Heights at Saint-Malo" in text and "kind: blog" in text
    assert "MENU-TEXT" not in text and "COOKIE" not in text
    assert any(path.endswith(".png") for path in loom_json("links", result["note"])["resolved"])
    site.requests.clear()
    assert loom_json("graft", "--url", f"{url}#part", "--into", "tidal")["note"] == result["note"] and not site.requests


def test_graft_never_guesses_the_cluster(box, site):
    for name in ("Tidal power", "Wind power"):
        box.write(f"wiki/{name}/raw/A.md", "x")
    assert "Tidal power or Wind power" in loom("graft", "--url", site.url, "--into", "power", status=2).err
    assert "Wind power" in loom("graft", "--url", site.url, "--into", "solar", status=1).err
    assert not site.requests
