-- A database as format version 1 stores it. Never change this file: every release must open it.
CREATE SCHEMA _airbyte_cdk_ext;
CREATE TABLE _airbyte_cdk_ext.format AS SELECT 1 AS version;
CREATE TABLE _airbyte_cdk_ext.streams (
    name VARCHAR, primary_key JSON, cursor_field VARCHAR, columns JSON, state VARCHAR
);
CREATE TABLE _airbyte_cdk_ext.tombstones (stream VARCHAR, key VARCHAR[]);

CREATE TABLE orders (id BIGINT, "at" VARCHAR, "Note" VARCHAR, note_2 VARCHAR);
COMMENT ON TABLE orders IS 'Loaded by airbyte-cdk-ext.';
INSERT INTO orders VALUES (70, '2023-11-14T22:13:20Z', 'upper', 'lower');
INSERT INTO _airbyte_cdk_ext.streams VALUES (
    'orders', '["id"]', 'at', '{"id": "id", "at": "at", "Note": "Note", "note": "note_2"}',
    '{"at": "2023-11-14T22:18:20Z"}'
);

CREATE TABLE lines (sku VARCHAR, order_id BIGINT, order_at VARCHAR);
COMMENT ON TABLE lines IS 'Loaded by airbyte-cdk-ext.';
INSERT INTO lines VALUES ('a', 70, '2023-11-14T22:13:20Z'), ('a', 71, '2023-11-14T22:13:20Z');
INSERT INTO _airbyte_cdk_ext.streams VALUES (
    'lines', '["order_id", "sku"]', 'order_at',
    '{"sku": "sku", "order_id": "order_id", "order_at": "order_at"}',
    '{"order_at": "2023-11-14T22:18:20Z"}'
);
INSERT INTO _airbyte_cdk_ext.tombstones VALUES ('orders', ['71']);
