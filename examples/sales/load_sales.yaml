# A nightly load of shop sales, the same job as LoadSales.dtsx. It writes to `out` in the current folder.
rowmill: 1
parameters:
  In: ${@[System::PackageFolder]}/data
  Out: out

tasks:
  - name: Load products
    flow:
      - name: products
        read_csv:
          path: ${@In}/products.csv
          columns: { sku: text(10), product: text(40), category: text(20), list_price: "decimal(9,2)" }
      - write_cache: products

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
      - name: find_product
        lookup: { cache: products, match: sku, add: category, on_miss: ignore }
      - name: price
        derive:
          amount: { value: quantity * unit_price, type: "decimal(12,2)" }
      - name: route
        split:
          unknown_product: ISNULL(category)
          large: amount >= 1000

      - name: unknown_products
        from: route.unknown_product
        write_csv:
          path: ${@Out}/unknown_products.csv
          columns: [order_id, sku]
      - name: large_orders
        from: route.large
        write_csv:
          path: ${@Out}/large_orders.csv
          columns: &order [order_id, sold_on, store, sku, category, quantity, amount]
      - name: orders
        from: route.default
        write_csv:
          path: ${@Out}/orders.csv
          columns: *order
      - name: rejects
        from: sales.errors
        write_csv: ${@Out}/rejects.csv
