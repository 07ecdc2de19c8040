seula_unit_tests(access disk etcd)
