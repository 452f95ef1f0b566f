from airbyte_cdk_ext.cli import main

main(prog_name="airbyte-cdk-ext")
