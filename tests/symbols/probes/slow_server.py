"""Stands between llmtop and a debuginfod on loopback. It prints its port, and logs each request to the file requests.
It sends half of a file, and the rest once the file go exists."""
import http.server
import os
import sys
import time
import urllib.error
import urllib.request

upstream = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        with open("requests", "a") as log:
            print(self.path, file=log)
        try:
            body = upstream.open("http://127.0.0.1:%s%s" % (sys.argv[1], self.path)).read()
        except urllib.error.HTTPError as error:
            self.send_error(error.code)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:len(body) // 2 + 1])
        while not os.path.exists("go"):
            time.sleep(0.02)
        self.wfile.write(body[len(body) // 2 + 1:])


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
