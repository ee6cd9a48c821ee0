"""Tests of what sales do, whatever their columns are called. Plain functions on arrays."""
