"""`dfs` and `hdfs dfs`, on the folder that stands for the cluster's file system. Each is one commit."""
