# nginx, which a test starts in front of its own server, and a certificate for it.
#
#     LSC_TEST_NGINX      the program
#     LSC_TEST_PROXY_TLS  a folder with server.crt and server.key for localhost, and root.crt, which signed them

install_service() {
    command -v openssl >/dev/null && test -x /usr/sbin/nginx && return
    apt_install nginx-light openssl
}

start_service() {
    install_service >&2
    make_certificates "$scratch/proxy"
    export LSC_TEST_NGINX=/usr/sbin/nginx LSC_TEST_PROXY_TLS=$scratch/proxy
}
