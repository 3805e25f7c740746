"""Runs a plan by pushing batches through its operators."""
