"""Avro container files, as AvroSerDe reads and writes them."""
