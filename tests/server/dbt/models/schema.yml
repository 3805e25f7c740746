models:
  - name: revenue
    columns:
      - name: city
        data_tests: [unique, not_null]
