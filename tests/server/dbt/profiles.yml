shop:
  target: hiveplay
  outputs:
    hiveplay:
      type: hive
      host: 127.0.0.1
      port: "{{ env_var('HIVEPLAY_PORT') | int }}"
      schema: shop
      auth_type: ldap
      username: ann
      password: "{{ env_var('HIVEPLAY_PASSWORD') }}"
      use_http_transport: false
      use_ssl: false
      threads: 4
