#!/usr/bin/env bash
# Test `--serve` with Hive's JDBC driver, Beeline and dbt-hive, which are installed into a temporary folder.
# Needs Maven and a JDK of version 11 or later. The argument is a Python with hiveplay's extra `test`.
set -euo pipefail

python=${1:-python}
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mvn -q -B -f tests/server/jdbc/pom.xml dependency:copy-dependencies -DoutputDirectory="$work/jars"

# dbt-hive pins an older impyla and Thrift, and asks for a Kerberos package that needs a compiler.
"$python" -m venv "$work/dbt"
"$work/dbt/bin/pip" install -q 'dbt-core~=1.11.0' impyla==0.22 python-decouple setuptools sqlparams
"$work/dbt/bin/pip" install -q --no-deps 'dbt-hive~=1.11.0'

HIVEPLAY_TEST_JDBC=$work/jars HIVEPLAY_TEST_DBT=$work/dbt/bin/dbt "$python" -m pytest -q tests/server/test_tools.py
