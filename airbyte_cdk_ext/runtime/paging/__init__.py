"""Pagination strategies that know what a page held."""
