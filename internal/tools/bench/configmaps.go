package main

import (
	"context"
	"fmt"
)

func (l *lab) configMaps(ctx context.Context) error {
	cluster, err := startCluster()
	if err != nil {
		return err
	}
	defer cluster.Stop()
	work := load{count: 500, keys: 3, values: `{
    replicaCount = 3
    roleArn      = "arn:aws:iam::012345678901:role/app-${count.index}"
    database     = { host = "db-${count.index}.example", port = 5432 }
  }`}
	var applies, plans []*contender
	for _, p := range []publisher{ourPublisher, peerPublisher, idlePublisher} {
		apply, plan, err := l.publishing(ctx, cluster, p, work)
		if err != nil {
			return err
		}
		applies, plans = append(applies, apply), append(plans, plan)
	}
	if err := race(applies...); err != nil {
		return err
	}
	printTimes(fmt.Sprintf("Apply %d ConfigMaps", work.count), applies...)
	printSpeed(applies[0], applies[1], 0.9)
	if err := race(plans...); err != nil {
		return err
	}
	printTimes(fmt.Sprintf("Plan %d unchanged ConfigMaps", work.count), plans...)
	printSpeed(plans[0], plans[1], 1.15)
	return nil
}
