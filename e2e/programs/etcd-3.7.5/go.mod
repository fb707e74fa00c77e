module kubeloom.test/etcd

go 1.26.0
