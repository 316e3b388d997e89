"""A mirror of the hub on loopback, which serves files by name and has no listing."""

import contextlib
import hashlib
import http.server
import re
import threading


class Mirror(http.server.ThreadingHTTPServer):
    """`models` maps a name to its revisions' folders, and `requests` lists the files asked for."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models, self.requests, self.absent_status, self.broken = {}, [], 404, set()

    def publish(self, name, folder, *branches):
        """Makes `folder` the model's main branch, and returns its commit."""
        commit = hashlib.sha1(str(folder).encode()).hexdigest()
        for revision in ("main", commit, *branches):
            self.models.setdefault(name, {})[revision] = commit, folder
        return commit


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        match = re.fullmatch(r"/(.+)/resolve/([^/]+)/(.+)", self.path)
        if not match:
            return self.send_error(404)
        name, revision, file = match.groups()
        self.server.requests.append(file)
        commit, folder = self.server.models.get(name, {}).get(revision, ("", None))
        if file in self.server.broken:
            return self.send_error(401)
        if not folder or not (folder / file).is_file():
            return self.send_error(self.server.absent_status)
        content = (folder / file).read_bytes()
        self.send_response(200)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", f'"{hashlib.sha1(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def running_mirror():
    with Mirror() as mirror:
        threading.Thread(target=mirror.serve_forever, args=[0.01], daemon=True).start()
        yield mirror
        mirror.shutdown()
