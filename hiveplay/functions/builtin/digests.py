"""Checksums, hashes and encryption. A string counts as its bytes in UTF-8."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Sequence
from functools import partial

from hiveplay.datatypes.coercion import Group
from hiveplay.datatypes.stray_bytes import encode_text
from hiveplay.datatypes.types import BIGINT, BINARY, INT, STRING, HiveType
from hiveplay.errors import ArgumentTypeError
from hiveplay.functions.checks import check_count, check_groups
from hiveplay.functions.definitions import Argument, BoundScalar
from hiveplay.functions.registry import generic
from hiveplay.functions.signatures import scalar

SHA_BY_BITS = {0: "sha256", 1: "sha1", 224: "sha224", 256: "sha256", 384: "sha384", 512: "sha512"}
_AES_KEY_BYTES = (16, 24, 32)
_AES_BLOCK_BITS = 128
_WRITABLES = {
    "bigint": "org.apache.hadoop.io.LongWritable",
    "float": "org.apache.hadoop.io.FloatWritable",
    "double": "org.apache.hadoop.hive.serde2.io.DoubleWritable",
    "decimal": "org.apache.hadoop.hive.serde2.io.HiveDecimalWritable",
}


def _bytes(data: str | bytes) -> bytes:
    return encode_text(data) if isinstance(data, str) else data


def _text_or_binary(argument: Argument) -> HiveType:
    return STRING if argument.type.is_text else BINARY


@scalar("crc32", takes=(BINARY,), returns=BIGINT)
@scalar("crc32", takes=(STRING,), returns=BIGINT, java="UDFCrc32")
def crc32(data: str | bytes) -> int:
    """Return the CRC-32 checksum of a string or of binary `data`.

    > SELECT crc32('hive');
    3698179064
    """
    return zlib.crc32(_bytes(data))


@scalar("md5", takes=(BINARY,), returns=STRING)
@scalar("md5", takes=(STRING,), returns=STRING, java="UDFMd5")
def md5(data: str | bytes) -> str:
    """Return the MD5 hash of a string or of binary `data`, in hexadecimal digits.

    > SELECT md5('hive');
    8a4ac216fb230da3834de641b3e5d0f7
    """
    return hashlib.md5(_bytes(data), usedforsecurity=False).hexdigest()


@scalar("sha1", takes=(BINARY,), returns=STRING)
@scalar("sha1", "sha", takes=(STRING,), returns=STRING, java="UDFSha1")
def sha1(data: str | bytes) -> str:
    """Return the SHA-1 hash of a string or of binary `data`, in hexadecimal digits.

    > SELECT sha1('hive');
    801d027309b0f931b1c155dc9f844a295cd51a2b
    """
    return hashlib.sha1(_bytes(data), usedforsecurity=False).hexdigest()


@generic("sha2")
def sha2(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the SHA-2 hash with 224, 256, 384 or 512 bits, in hexadecimal digits. 0 bits mean 256.

    > SELECT sha2('hive', 224);
    0e279eb0e374cd1b96e8c2465e2c94d9b71d515ec543f8c4fdd4e6d3
    """
    check_count("sha2", arguments, 2)
    check_groups("sha2", arguments, 0, Group.STRING, Group.BINARY)
    check_groups("sha2", arguments, 1, Group.NUMERIC)
    data, bits = arguments
    if not bits.is_constant:
        raise ArgumentTypeError(1, "sha2 only takes constant as 2nd argument")
    if bits.value is not None and bits.type.name in _WRITABLES:
        problem = "sha2 only takes INT/SHORT/BYTE types as 2nd argument"
        raise ArgumentTypeError(1, f"{problem}, got class {_WRITABLES[bits.type.name]}")
    algorithm = SHA_BY_BITS.get(bits.value)
    return BoundScalar(
        (_text_or_binary(data), INT),
        STRING,
        lambda value, _: algorithm and hashlib.new(algorithm, _bytes(value)).hexdigest(),
    )


def _aes(data: str | bytes, key: str | bytes, *, encrypts: bool) -> bytes | None:
    """Java's plain "AES" is ECB with PKCS #7 padding."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
    from cryptography.hazmat.primitives.padding import PKCS7

    data, key = _bytes(data), _bytes(key)
    if len(key) not in _AES_KEY_BYTES:
        return None
    if not data and not encrypts:
        return data
    cipher, padding = Cipher(algorithms.AES(key), modes.ECB()), PKCS7(_AES_BLOCK_BITS)
    steps = (padding.padder(), cipher.encryptor()) if encrypts else (cipher.decryptor(), padding.unpadder())
    try:
        for step in steps:
            data = step.update(data) + step.finalize()
    except ValueError:
        return None
    return data


def _bind_aes(name: str, arguments: Sequence[Argument], *data_groups: Group, encrypts: bool) -> BoundScalar:
    check_count(name, arguments, 2)
    check_groups(name, arguments, 0, *data_groups)
    check_groups(name, arguments, 1, Group.STRING, Group.BINARY)
    return BoundScalar(tuple(map(_text_or_binary, arguments)), BINARY, partial(_aes, encrypts=encrypts))


@generic("aes_encrypt")
def aes_encrypt(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the data encrypted by AES with a key of 16, 24 or 32 bytes. Any other key gives NULL.

    > SELECT base64(aes_encrypt('hive', '0123456789abcdef'));
    Ju9S2Ti75ZWgPKkowikYMQ==
    """
    return _bind_aes("aes_encrypt", arguments, Group.STRING, Group.BINARY, encrypts=True)


@generic("aes_decrypt")
def aes_decrypt(arguments: Sequence[Argument]) -> BoundScalar:
    """Return the bytes that `aes_encrypt` was given, or NULL if the key does not fit.

    > SELECT aes_decrypt(aes_encrypt('hive', '0123456789abcdef'), '0123456789abcdef');
    hive
    """
    return _bind_aes("aes_decrypt", arguments, Group.BINARY, encrypts=False)
