"""A small web site on loopback."""

from tests.support.loopback import Handler, Loopback


def article(title, *paragraphs):
    filler = "<p>This paragraph is here so that the page is long enough to have a main text at all.</p>"
    body = "".join(f"<p>{each}</p>" if each[0] != "<" else each for each in paragraphs)
    return (
        f"<html><head><title>{title}</title></head><body><nav><a href='/'>MENU-TEXT</a></nav>"
        f"<article><h1>{title}</h1>{body}{filler}{filler.replace('here', 'also here')}</article>"
        "<footer>COOKIE-BANNER</footer></body></html>"
    )


class Site:
    def __init__(self):
        self.pages, self.requests = {}, []
        self._server = Loopback(_Handler, self, quiet=True)
        self.url = self._server.url

    def put(self, path, body, type="text/html; charset=utf-8", status=200, **headers):
        """`body` is text, bytes, or an iterator of bytes that is sent with no length."""
        self.pages[path] = status, {"Content-Type": type, **headers}, body.encode() if isinstance(body, str) else body
        return self.url + path

    def close(self):
        self._server.close()


class _Handler(Handler):
    def do_GET(self):
        self.server.fake.requests.append(self.path)
        status, headers, body = self.server.fake.pages.get(self.path, (404, {}, b""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        for chunk in [body] if isinstance(body, bytes) else body:
            self.wfile.write(chunk)
