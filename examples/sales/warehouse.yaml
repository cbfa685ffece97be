# Loads a product dimension and a table of sales into SQLite. Running it again changes nothing, unless the files have.
rowmill: 1
parameters:
  In: ${@[System::PackageFolder]}/data
  Out: ${@[System::PackageFolder]}/out
connections:
  warehouse: sqlite:${@Out}/warehouse.db

tasks:
  - name: Make the tables
    sql: { connection: warehouse, file: schema.sql }

  - name: Load products
    flow:
      - name: products
        read_csv:
          path: ${@In}/products.csv
          columns: { sku: text(10), product: text(40), category: text(20), list_price: "decimal(9,2)" }
      - name: dim_product
        write_dimension:
          connection: warehouse
          table: dim_product
          business_key: sku
          type_1: [product, category]
          type_2: list_price

  - name: Load sales
    flow:
      - name: sales
        read_csv:
          path: ${@In}/sales.csv
          columns:
            order_id: int32
            sold_on: date
            store: text(20)
            sku: text(10)
            quantity: int32
            unit_price: decimal(9,2)
        on_error: redirect
      - name: price
        derive:
          amount: { value: quantity * unit_price, type: "decimal(12,2)" }
      - name: find_product
        lookup:
          connection: warehouse
          query: select sku, product_key from dim_product where is_current
          match: sku
          add: product_key
          on_miss: no_match
      - name: fact_sales
        write_table:
          connection: warehouse
          table: fact_sales
          columns: [order_id, sold_on, store, product_key, quantity, amount]
          upsert_on: order_id

      - name: unknown_products
        from: find_product.no_match
        write_csv: { path: "${@Out}/unknown_products.csv", columns: [order_id, sku] }
      - name: rejects
        from: sales.errors
        write_csv: ${@Out}/rejects.csv
