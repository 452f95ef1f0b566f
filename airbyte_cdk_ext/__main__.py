from .cli import main

main(prog_name="airbyte-cdk-ext")
