"""nginx with TLS and with locations that PCRE compiles to machine code, and curl as its client."""

import sandbox
import servers
import unconfined

sandbox.require_real_processor()

CONFIGURATION = """
daemon off;
pcre_jit on;
pid nginx.pid;
worker_processes 2;
events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {
        listen 127.0.0.1:%d ssl http2;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        location ~ ^/item/([a-z]+)-([0-9]+)$ { return 200 "$2 $1 $server_protocol $https\\n"; }
    }
}
"""
CERTIFY = """req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem
    -subj /CN=test -addext subjectAltName=IP:127.0.0.1""".split()


class NginxTls(unconfined.SameAsNative):
    def life(self, prefix):
        folder, port = sandbox.temp_folder(), sandbox.free_port()
        (folder / "nginx.conf").write_text(CONFIGURATION % port)
        sandbox.give_to_user(folder)
        servers.client(prefix, [sandbox.require_program("openssl"), *CERTIFY], folder)
        nginx = [sandbox.require_program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        curl = [sandbox.require_program("curl"), "-sS", "--cacert", "certificate.pem"]
        curl += [f"https://127.0.0.1:{port}/item/page-[1-20]"]
        with servers.running([*prefix, *nginx], folder, lambda: servers.accepts(port)):
            return [servers.client(prefix, [*curl, version], folder) for version in ("--http1.1", "--http2")]

    def test_curl_fetches_pages(self):
        versions = ("HTTP/1.1", "HTTP/2.0")
        self.expect_both(self.life, ["".join(f"{n} page {v} on\n" for n in range(1, 21)) for v in versions])
