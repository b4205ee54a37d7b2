"""How people and services reach the product."""
