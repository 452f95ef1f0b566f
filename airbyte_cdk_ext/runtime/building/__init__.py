"""From definitions to components, and the combinations that are refused."""
