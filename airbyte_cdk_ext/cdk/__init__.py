"""All that knows the CDK's insides: its factory, selector and sources, and its versions."""
