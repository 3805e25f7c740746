"""HiveServer2's Thrift protocol, over sessions and operations."""
