"""Ratio studies of any values against sale prices, after the IAAO's standard. Knows no models."""
