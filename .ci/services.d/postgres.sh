# PostgreSQL, on loopback, with TLS. The server refuses to run as root, so root runs it as the user postgres.
#
#     LSC_TEST_POSTGRES          its address
#     LSC_TEST_POSTGRES_ROOT     the certificate that signed its own, which is for localhost
#     LSC_TEST_POSTGRES_OTHER    a self-signed certificate that has nothing to do with it
#     LSC_TEST_POSTGRES_POOLER   PgBouncer in front of it, whose databases `session` and `transaction` pool in those modes
#     LSC_TEST_POSTGRES_RESTART  a file; while it exists, the server is shut down without warning and started again

install_service() {
    compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null && command -v openssl >/dev/null && test -x /usr/sbin/pgbouncer && return
    apt_install postgresql openssl pgbouncer
}

start_service() {
    install_service >&2
    local bin home port as=()
    bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1) home=$scratch/postgres port=$(free_port)
    make_certificates "$home"
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=other \
        -keyout "$home/other.key" -out "$home/other.crt" 2>/dev/null
    echo "a-password-for-tests" >"$home/password"
    if ((EUID == 0)); then
        chmod o+x "$scratch"
        chown -R postgres "$home"
        as=(setpriv --reuid postgres --regid postgres --clear-groups)
    fi
    (cd "$home" && "${as[@]}" "$bin/initdb" --no-sync --auth scram-sha-256 --pwfile password --username lsc --encoding UTF8 data >/dev/null)
    background serve_postgres "$home" "${as[@]}" "$bin/postgres" -D data -h 127.0.0.1 -p "$port" -k "" -c max_connections=200 \
        -c ssl=on -c ssl_cert_file="$home/server.crt" -c ssl_key_file="$home/server.key"
    wait_until "$bin/pg_isready" -h 127.0.0.1 -p "$port"
    export LSC_TEST_POSTGRES=postgres://lsc:a-password-for-tests@127.0.0.1:$port/postgres
    export LSC_TEST_POSTGRES_ROOT=$home/root.crt LSC_TEST_POSTGRES_OTHER=$home/other.crt LSC_TEST_POSTGRES_RESTART=$home/restart

    local pooler_port mode
    pooler_port=$(free_port)
    echo '"lsc" "a-password-for-tests"' >"$home/users"
    {
        echo "[databases]"
        for mode in session transaction; do echo "$mode = host=127.0.0.1 port=$port dbname=pooled pool_mode=$mode"; done
        printf '%s\n' "[pgbouncer]" "listen_addr = 127.0.0.1" "listen_port = $pooler_port" "unix_socket_dir =" \
            "auth_type = scram-sha-256" "auth_file = $home/users"
    } >"$home/pgbouncer.ini"
    "$bin/psql" --quiet --no-psqlrc "$LSC_TEST_POSTGRES" -c "CREATE DATABASE pooled"
    background "${as[@]}" /usr/sbin/pgbouncer "$home/pgbouncer.ini"
    wait_until listens "$pooler_port"
    export LSC_TEST_POSTGRES_POOLER=postgres://lsc:a-password-for-tests@127.0.0.1:$pooler_port
}

serve_postgres() {
    cd "$1" && shift
    while true; do
        "$@" &
        trap 'kill -QUIT $!; wait; exit' TERM
        rm -f restart
        until [[ -e restart ]]; do
            kill -0 $! || return
            sleep 0.1
        done
        kill -QUIT $!
        wait $! || true
    done
}
