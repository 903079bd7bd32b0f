//go:build integration

package e2e

import (
	"testing"

	"github.com/editionsync/editionsync/internal/storetest"
	"github.com/editionsync/editionsync/internal/storetest/fakegcs"
)

func TestIntegrationEditionsReachAHostThroughGCS(t *testing.T) {
	mainJob(newDesk(t), fakegcs.New(t))
}

func TestIntegrationSixteenWritersAllLandOnceInGCS(t *testing.T) {
	sixteenWriters(newDesk(t), fakegcs.New(t))
}

func TestIntegrationEditionsReachAHostThroughAzure(t *testing.T) {
	mainJob(newDesk(t), storetest.Azurite(t))
}

func TestIntegrationSixteenWritersAllLandOnceInAzure(t *testing.T) {
	sixteenWriters(newDesk(t), storetest.Azurite(t))
}
