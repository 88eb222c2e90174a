<?xml version="1.0" encoding="UTF-8"?>
<Body>
  <Title>试验</Title>
  <Content>
    <Paragraph>
      <Sentence>
        <Event eid="e1">
          <Time tid="t1">昨夜</Time>
          <Object sid="s1">粮仓</Object>
          <Denoter did="d1" type="emergency">起火</Denoter>
        </Event>，
        <Event eid="e2">
          <participant sID="s2">两只猫</participant>
          <Denoter did="d2" type="movement">逃走</Denoter>
        </Event>。
      </Sentence>
      <Sentence>
        <Event eid="e3">村民<Denoter did="d3" type="action">浇灭</Denoter>了<Object oid="o1">余火</Object></Event>。
      </Sentence>
    </Paragraph>
  </Content>
  <eRelation relType="Causal" cause_eid="e1" effect_eid="e2,e3"/>
  <eRelation relType="Causal" cause_eid="e3" effect_eid="e3"/>
  <eRelation relType="Follow" bevent_eid="e2" aevent_eid="e3"/>
</Body>
