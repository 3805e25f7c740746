"""Files of blocks between sync markers: SequenceFile, RCFile, and what they share with Avro."""
